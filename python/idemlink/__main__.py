"""The `idemlink` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python would see Ctrl-C only once the command was done. A run is all or nothing, however it ends.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["idemlink", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
