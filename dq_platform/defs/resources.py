"""The lake as a Dagster resource."""

from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field, PrivateAttr

from dq_platform.connections.supplied import supplying
from dq_platform.cycle.results import progress
from dq_platform.errors import UserError, full_disk_explained
from dq_platform.settings import Settings, load_settings

if TYPE_CHECKING:
    from dq_platform.cycle.builder import Builder


# Tells this project's runs from others in a shared Dagster instance.
OWN_RUNS = {"project": "dq_platform"}
# Settings for each of our jobs. A process for each step would spend longer importing than working.
OWN_JOB: dict[str, Any] = {"tags": OWN_RUNS, "executor_def": dg.in_process_executor}


def report(log: dg.DagsterLogManager, message: str) -> None:
    log.info(message)
    progress.info(message)


class Lake(dg.ConfigurableResource["Lake"]):
    """The tables of dq_platform. Settings are read on each use, so an edit reaches the next run."""

    settings_path: str
    key_prefix: list[str] = Field(default=[])
    # The caller's DatabricksClientResource and AzureBlobStorageResource. Naming the types would import them.
    databricks: dg.ResourceDependency[Any] = None  # type: ignore[assignment]
    blob_storage: dg.ResourceDependency[Any] = None  # type: ignore[assignment]
    _at_end: ExitStack = PrivateAttr(default_factory=ExitStack)
    _purpose: str = PrivateAttr(default="a Dagster run")

    def key(self, *path: str) -> dg.AssetKey:
        return dg.AssetKey([*self.key_prefix, *path])

    def group(self, name: str) -> str:
        """So that a project's own selection of a group, such as `sources`, gains none of our assets."""
        return "_".join([*self.key_prefix, name])

    def setup_for_execution(self, context: dg.InitResourceContext) -> None:
        if context.run:
            self._purpose = f"run {context.run.run_id[:8]} of the job {context.run.job_name}"
        if self.databricks or self.blob_storage:
            self._at_end.enter_context(supplying(self.settings(), self.databricks, self.blob_storage))

    def teardown_after_execution(self, context: dg.InitResourceContext) -> None:
        self._at_end.close()

    def closed_at_end[T](self, results: Generator[T]) -> Iterator[T]:
        """Interrupted between two results, Dagster leaves a step's generator open, with whatever that has started."""
        return self._at_end.enter_context(closing(results))

    def settings(self) -> Settings:
        return load_settings(Path(self.settings_path)).model_copy(update={"key_prefix": tuple(self.key_prefix)})

    def writing(self, log: dg.DagsterLogManager) -> AbstractContextManager[Builder]:
        from dq_platform.cycle.locks import writing

        return self._opened(writing, log)

    def handling(self, log: dg.DagsterLogManager) -> AbstractContextManager[Builder]:
        """For incidents and messages alone. It waits for no load."""
        from dq_platform.cycle.locks import handling

        return self._opened(handling, log)

    @contextmanager
    def _opened[T](self, lock: Callable[..., AbstractContextManager[T]], log: dg.DagsterLogManager) -> Iterator[T]:
        from dq_platform.engines.warehouse import Warehouse

        try:
            with (
                full_disk_explained(),
                Warehouse(self.settings()) as warehouse,
                lock(warehouse, partial(report, log), self._purpose) as builder,
            ):
                yield builder
        except UserError as error:
            raise dg.Failure(str(error)) from None
