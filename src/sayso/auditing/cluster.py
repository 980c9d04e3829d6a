"""An audit's workers on a Dask cluster. They read the transcripts themselves, and send back only receipts."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from sayso.auditing.task import Finished, Packed, Terms, lost, pack
from sayso.errors import SaysoError, install_hint
from sayso.issuing.turns import rules_digest
from sayso.version import __version__

try:
    import distributed
except ImportError:
    raise SaysoError(f"--cluster needs an extra: {install_hint('cluster')}") from None

PATIENCE = 60  # seconds for which a cluster may have no worker
_one_at_a_time = threading.Lock()  # judging holds the interpreter's lock, so threads would only add up memory


class Cluster:
    def __init__(self, address: str) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its failures are reported here, once
        self._address = address
        try:
            # How long to try, and any TLS files, come from Dask's own configuration.
            client: Any = distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise SaysoError(f"no Dask scheduler could be reached at {address}: {error}") from None
        self._client = client
        self.size = max(len(client.nthreads()), 1)

    def start(self, path: Path, terms: Terms) -> Callable[[], Packed]:
        try:
            future = self._client.submit(_work, path, terms, _judge(), pure=False)
        except Exception as error:  # a client that has lost its scheduler raises no narrower kind
            raise self._gone(error) from None
        return lambda: self._result(future, path)

    def close(self) -> None:
        self._client.close()

    def _result(self, future: Any, path: Path) -> Packed:
        try:
            self._await(future)
            packed: Packed = future.result()
        except distributed.KilledWorker:
            return lost(path)
        except (CancelledError, OSError) as error:
            raise self._gone(error) from None
        return packed

    def _await(self, future: Any) -> None:
        """Dask would wait for ever on a cluster whose workers are all gone."""
        idle = 0
        while not future.done():
            workers = len(self._client.nthreads())
            self.size, idle = max(workers, 1), 0 if workers else idle + 1
            if idle > PATIENCE:
                raise SaysoError(f"the cluster at {self._address} has had no worker for {PATIENCE} s; start some")
            try:
                future.exception(timeout=1)
            except TimeoutError:
                continue

    def _gone(self, error: BaseException) -> SaysoError:
        return SaysoError(f"the Dask scheduler at {self._address} was lost, so the audit is not whole: {error}")


def _judge() -> str:
    return f"sayso {__version__} with rules {rules_digest()}"


def _work(path: Path, terms: Terms, judge: str) -> Packed:
    if _judge() != judge:
        return [], Finished(f"{path} was not judged: a worker runs {_judge()}, and this is {judge}. Install the same")
    with _one_at_a_time:
        return pack(path, terms)
