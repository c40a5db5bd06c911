"""Native readers run in a worker process and describe a model; the description becomes a Model."""

from engine.formats.worker.process import run, stop
from engine.formats.worker.serving import serve_if_worker

__all__ = ["run", "serve_if_worker", "stop"]
