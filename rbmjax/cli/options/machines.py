"""The options that say where a command computes."""

import os
import sys
from dataclasses import dataclass
from typing import Literal

from cyclopts import Parameter

from rbmjax.core.devices import Devices
from rbmjax.core.errors import InputError
from rbmjax.runs.hosts import join_hosts


@Parameter(name="*", group="Devices")
@dataclass(frozen=True)
class Cluster:
    """The devices of one process or of several, which all run the same command on a shared disk.

    Attributes:
        devices: Split the chains among so many devices, or all. Several processes use all.
        distributed: Join the other processes of a Slurm job, an MPI job or a TPU slice.
        coordinator: Or join by hand: the HOST:PORT at which process 0 listens.
        processes: Their number, with --coordinator.
        process_id: That of this one, from 0.
        local_device_ids: The GPUs of its host that it uses, such as 2,3.
    """

    devices: int | Literal["all"] | None = None
    distributed: bool = False
    coordinator: str | None = None
    processes: int | None = None
    process_id: int | None = None
    local_device_ids: str | None = None

    def join(self) -> Devices:
        """Call it before anything is computed."""
        by_hand = self.coordinator, self.processes, self.process_id
        if by_hand == (None, None, None) and not self.distributed:
            if self.local_device_ids is not None:
                raise InputError("--local-device-ids goes with --distributed or --coordinator")
            return self.devices
        if None in by_hand and by_hand != (None, None, None):
            raise InputError("--coordinator, --processes and --process-id go together")
        join_hosts(*by_hand, local_device_ids=self._ids())
        # The library that connects CPUs writes to standard output, which is kept for results.
        sys.stdout = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
        return "all" if self.devices is None else self.devices

    def _ids(self) -> list[int] | None:
        if (text := self.local_device_ids) is None:
            return None
        try:
            return [int(number) for number in text.split(",")]
        except ValueError:
            raise InputError(f"--local-device-ids is a list such as 0,1, not {text!r}") from None
