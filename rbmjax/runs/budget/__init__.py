"""How a run spends its time: on updates, on the chores beside them, and on the final check."""

from rbmjax.runs.budget.schedule import Budget

__all__ = ["Budget"]
