"""Paths on any of Hadoop's file systems."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from pyspark.sql import SparkSession

from fuzzyspark.engine.failures import as_input_error

_LOCAL = "file:"  # the scheme of the driver's own disk
# A longer listing is left unsorted, since each name costs two calls to the JVM. HDFS and object stores list in order.
_MAX_SORTED_NAMES = 1000

_WRITTEN_BYTES = 2**22  # at once, since py4j makes several copies of what it sends


class Path:
    """A path as Spark sees it, which need not be on the driver's disk."""

    def __init__(self, spark: SparkSession, text: str) -> None:
        jvm: Any = spark._jvm
        self._jvm = jvm
        self._hadoop_fs = jvm.org.apache.hadoop.fs  # the Java package
        self._hadoop_path = self._hadoop_fs.Path  # the Java class
        with as_input_error(f"Spark cannot use the path '{text}'"):
            path = self._hadoop_path(text)
            self._fs = path.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())
            self._path = self._fs.makeQualified(path)
        self._text: str = self._path.toString()

    def _wrap(self, path: Any) -> Path:
        """A Java path on this file system as a `Path`. That spares the calls to the JVM that `__init__` makes."""
        other = object.__new__(Path)
        vars(other).update(vars(self), _path=path, _text=path.toString())
        return other

    def __str__(self) -> str:
        return self._text

    def __truediv__(self, name: str) -> Path:
        return self._wrap(self._hadoop_path(f"{self._text.rstrip('/')}/{name}"))

    @property
    def name(self) -> str:
        return self._text.rpartition("/")[2]

    @property
    def parent(self) -> Path:
        return self._wrap(self._path.getParent() or self._path)

    def exists(self) -> bool:
        return self._fs.exists(self._path)

    def is_folder(self) -> bool:
        return self._fs.isDirectory(self._path)

    @property
    def has_local_scheme(self) -> bool:
        return self._text.startswith(_LOCAL)

    def followed(self) -> Path:
        """This path, with symbolic links on the driver's own disk followed."""
        return self._wrap(self._hadoop_path(_follow_links(self._text)))

    def place(self) -> str:
        """The canonical form, through links and mounts. It ends in a slash, so a prefix of it is an ancestor."""
        if self.has_local_scheme:
            resolved = self._text
        elif self.exists():
            resolved = self._fs.resolvePath(self._path).toString()
        elif self._path.getParent():  # Hadoop resolves only what exists
            return f"{self.parent.place()}{self.name}/"
        else:
            return self._text
        return _follow_links(resolved).rstrip("/") + "/"

    def on_local_disk(self) -> str | None:
        """This path as the driver's own system knows it, if it lies there."""
        place = self.place()
        if not place.startswith(_LOCAL):
            return None
        return place.removeprefix(_LOCAL).rstrip("/")

    def links(self) -> Iterator[Path]:
        """The symbolic links under a folder on the driver's own disk."""
        if not self.has_local_scheme:
            return
        for folder, subfolders, files in os.walk(self._text.removeprefix(_LOCAL)):
            for name in subfolders + files:
                entry = os.path.join(folder, name)
                if os.path.islink(entry):
                    yield self._wrap(self._hadoop_path(_LOCAL + entry))

    def matches(self) -> list[Path]:
        """This path if it exists, else whatever it matches as a pattern."""
        if self.exists():
            return [self]
        with as_input_error(f"Spark cannot use the pattern '{self}'"):
            return [self._wrap(status.getPath()) for status in self._fs.globStatus(self._path) or ()]

    def would_match(self, other: Path) -> bool:
        """Whether this pattern matches `other`, or a folder that holds it."""
        patterns = self._text.split("/")
        names = other._text.split("/")
        if len(patterns) > len(names):
            return False
        try:
            return all(
                pattern == name or self._hadoop_fs.GlobPattern(pattern).matches(name)
                for pattern, name in zip(patterns, names, strict=False)
            )
        except Exception:  # braces that span folders
            return False

    @property
    def is_hidden(self) -> bool:
        """Whether Spark passes over this name."""
        return self.name.startswith(".") or (self.name.startswith("_") and "=" not in self.name)

    def data_files(self) -> Iterator[Path]:
        """The files at or under this path that Spark would read, less empty ones."""
        statuses = self._fs.listStatus(self._path)
        if len(statuses) <= _MAX_SORTED_NAMES:
            statuses = sorted(statuses, key=lambda status: status.getPath().getName())
        for status in statuses:
            child = self._wrap(status.getPath())
            if child.is_hidden:
                continue
            if status.isDirectory():
                yield from child.data_files()
            elif status.getLen() > 0:
                yield child

    def children(self, pattern: str = "*") -> list[Path]:
        """What a folder holds under names that match; nothing if this is no folder."""
        if not self.is_folder():
            return []
        statuses = self._fs.listStatus(self._path, self._hadoop_fs.GlobFilter(pattern))
        return [self._wrap(status.getPath()) for status in statuses]

    def modified(self) -> float:
        """The time of the last change in seconds, by the file system's clock."""
        return self._fs.getFileStatus(self._path).getModificationTime() / 1000

    def modified_times(self) -> dict[str, float]:
        """As `modified` for everything that a folder holds, by name, from one listing."""
        statuses = self._fs.listStatus(self._path)
        return {status.getPath().getName(): status.getModificationTime() / 1000 for status in statuses}

    def size(self) -> int:
        return self._fs.getFileStatus(self._path).getLen()

    def take_permissions_of(self, other: Path) -> None:
        """Only what differs is set, since object stores have no permissions and may refuse to set any."""
        theirs = self._fs.getFileStatus(other._path)
        ours = self._fs.getFileStatus(self._path)
        if theirs.getGroup() != ours.getGroup():
            self._fs.setOwner(self._path, None, theirs.getGroup())
        if ours.hasAcl():
            self._fs.removeAcl(self._path)
        if theirs.hasAcl():
            self._fs.modifyAclEntries(self._path, self._fs.getAclStatus(other._path).getEntries())
        if theirs.hasAcl() or ours.hasAcl() or not theirs.getPermission().equals(ours.getPermission()):
            self._fs.setPermission(self._path, theirs.getPermission())  # last, since it is also the ACL's mask

    def make_folder(self) -> None:
        if not self._fs.mkdirs(self._path):
            raise OSError(f"Could not make the folder '{self}'.")

    def read(self) -> bytes:
        with closing(self._fs.open(self._path)) as stream:
            return self._read_to_end(stream)

    def head(self, size: int) -> bytes:
        """The first bytes, unpacked as Spark would if the name says that the file is compressed."""
        codecs = self._jvm.org.apache.hadoop.io.compress.CompressionCodecFactory(self._fs.getConf())
        codec = codecs.getCodec(self._path)
        with closing(self._fs.open(self._path)) as file:
            stream = codec.createInputStream(file) if codec else file
            return self._read_to_end(self._jvm.org.apache.commons.io.input.BoundedInputStream(stream, size))

    def tail(self, size: int) -> bytes:
        """The last bytes, as they are stored."""
        with closing(self._fs.open(self._path)) as stream:
            stream.seek(max(0, self.size() - size))
            return self._read_to_end(stream)

    def _read_to_end(self, stream: Any) -> bytes:
        return bytes(self._jvm.org.apache.commons.io.IOUtils.toByteArray(stream))

    def write(self, data: bytes | memoryview = b"") -> None:
        """Make or overwrite this file, and make any folders above it."""
        with closing(self._fs.create(self._path, True)) as stream:
            for start in range(0, len(data), _WRITTEN_BYTES):
                stream.write(bytes(data[start : start + _WRITTEN_BYTES]))

    def move_to(self, target: Path) -> None:
        """Rename, or raise OSError if the target exists.

        Hadoop would move a folder *into* a target that exists. If the target appears between the check and the
        rename, it ends up nested one level deeper than this folder was, and the move is undone.
        """
        depth = self._nesting_depth(self.name)
        if target.exists() or not self._fs.rename(self._path, target._path):
            raise OSError(f"Could not move '{self}' to '{target}'.")
        if target._nesting_depth(self.name) > depth:
            (target / self.name).move_to(self)
            raise OSError(f"'{target}' appeared while '{self}' was being moved there.")

    def _nesting_depth(self, name: str) -> int:
        """How deep `name`/`name`/... goes in this folder. A run that is named 'model' holds a 'model' of its own."""
        if not self.is_folder() or not (self / name).exists():
            return 0
        return 1 + (self / name)._nesting_depth(name)

    def delete(self) -> None:
        """Delete this file, or this folder with all that it holds. It need not exist."""
        if not self._fs.delete(self._path, True) and self.exists():
            raise OSError(f"Could not delete '{self}'.")


def _follow_links(text: str) -> str:
    if not text.startswith(_LOCAL):
        return text
    return _LOCAL + os.path.realpath(text.removeprefix(_LOCAL))
