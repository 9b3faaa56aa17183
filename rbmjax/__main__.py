"""``python -m rbmjax`` is the command line."""

import sys

from rbmjax.cli import main

sys.exit(main())
