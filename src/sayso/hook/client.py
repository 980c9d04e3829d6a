"""The file that every installed hook line runs: `python -I -S client.py HOST`. Its path and arguments never change."""

import sys


def main() -> None:
    import os
    import site

    site.main()
    from sayso.engine.hooks import Engine

    sys.stdout.buffer.write(Engine().respond(sys.argv[1], sys.stdin.buffer.read(), os.environ).encode())


if __name__ == "__main__":
    main()
