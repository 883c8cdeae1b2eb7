"""Paths on any of Hadoop's file systems. The one module that reaches into the JVM."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pyspark.sql import SparkSession

from fuzzyspark.core.errors import InputError


class Path:
    """A path as Spark sees it, which need not be on the driver's disk."""

    def __init__(self, spark: SparkSession, text: str) -> None:
        self._spark = spark
        jvm: Any = spark._jvm
        self._java = jvm.org.apache.hadoop
        try:
            path = self._java.fs.Path(text)
            self._fs = path.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())
            self._path = self._fs.makeQualified(path)
        except Exception as error:  # py4j's errors and Spark's translations of them share no base
            cause = str(getattr(error, "java_exception", error)).partition("\n")[0]
            raise InputError(f"Spark cannot use the path '{text}': {cause}") from None
        self._text: str = self._path.toString()

    def __str__(self) -> str:
        return self._text

    def __truediv__(self, name: str) -> Path:
        return Path(self._spark, f"{self}/{name}")

    @property
    def name(self) -> str:
        return self._path.getName()

    @property
    def parent(self) -> Path:
        return self / ".."

    def exists(self) -> bool:
        return self._fs.exists(self._path)

    def resolved(self) -> str:
        """The path with local links followed, for telling whether two paths are one place."""
        if not self._text.startswith("file:"):
            return self._text
        return "file:" + self._spark._jvm.java.io.File(self._text[5:]).getCanonicalPath()  # type: ignore[union-attr]

    def matches(self) -> list[Path]:
        """This path if it exists, else whatever it matches as a pattern."""
        if self.exists():
            return [self]
        return [Path(self._spark, s.getPath().toString()) for s in self._fs.globStatus(self._path) or ()]

    def data_files(self) -> Iterator[Path]:
        """The files at or under this path that Spark would read."""
        if self._fs.getFileStatus(self._path).isFile():
            yield self
            return
        for child in self._listed():
            yield from child.data_files()

    def _listed(self) -> Iterator[Path]:
        for status in self._fs.listStatus(self._path):
            if not status.getPath().getName().startswith(("_", ".")):
                yield Path(self._spark, status.getPath().toString())

    def children(self) -> list[Path]:
        """What a folder holds, less the hidden names; nothing if this is no folder."""
        return list(self._listed()) if self._fs.isDirectory(self._path) else []

    def modified(self) -> int:
        return self._fs.getFileStatus(self._path).getModificationTime()

    def write(self, data: bytes) -> None:
        stream = self._fs.create(self._path, False)
        try:
            stream.write(data)
        finally:
            stream.close()

    def move_to(self, target: Path) -> None:
        """Rename. Hadoop would move a folder *into* one that exists, and reports failure by a flag."""
        if target.exists() or not self._fs.rename(self._path, target._path):
            raise OSError(f"Could not move '{self}' to '{target}'.")
        if (target / self.name).exists():
            (target / self.name).move_to(self)
            raise OSError(f"'{target}' appeared while '{self}' was being moved there.")

    def delete(self) -> None:
        self._fs.delete(self._path, True)
