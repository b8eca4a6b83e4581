import sys

from mlir_linkcheck.cli import main

sys.exit(main())
