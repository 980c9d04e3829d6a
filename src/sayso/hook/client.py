"""The file that every installed hook line runs: `python -I -S client.py HOST`. Its path and arguments never change."""

# A script is compiled at every start, and a module only once.
import sys

if __name__ == "__main__":
    sys.path.insert(0, __file__[: -len("client.py")])
    courier = __import__("courier")
    del sys.path[0]
    courier.main()
