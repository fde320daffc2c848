"""From a graph to the body of a C function.

Most nodes are never stored: they become a part of the expression in the loop that uses them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tools.runtime.graph import Index, Kind, Node, Shape, Size, count, in_order, total
from tools.runtime.spelling import c_type, literal

_ON_STACK = 256  # bytes. Larger arrays lie in the voice's workspace, since a game's threads may have small stacks
_IN_REGISTERS = 64  # the most sums of a product of matrices that are kept there
_SHORT = 4  # an inner loop of so few turns is written out
_FREE = (Kind.FORMULA, Kind.VIEW, Kind.TAKE)  # cost nothing to work out again at each use
_GIVEN = (Kind.INPUT, Kind.TABLE, Kind.RESHAPE)  # lie in memory already
_CONTIGUOUS = (Kind.RESHAPE, Kind.PRODUCT)  # need their inputs in memory


class Body(NamedTuple):
    lines: list[str]
    workspace: Size  # bytes


class Tables:
    """The constants of all functions, each once."""

    def __init__(self) -> None:
        self._names: dict[tuple[np.dtype, bytes], str] = {}

    def name(self, table: Node) -> str:
        return self._names.setdefault((table.dtype, table.detail), f"lw_table{len(self._names)}")

    def lines(self) -> Iterator[str]:
        for (dtype, data), name in self._names.items():
            values = list(map(literal, np.frombuffer(data, dtype)))
            yield f"static const {c_type(dtype)} {name}[] = {{"
            yield from (",".join(values[at : at + 16]) + "," for at in range(0, len(values), 16))
            yield "};"


def write_body(results: Mapping[str, Node], tables: Tables) -> Body:
    """Code that leaves each result at its pointer. Nothing is overwritten until all results are known."""
    nodes = in_order(results.values())
    stored = _stored(nodes, list(results.values()))
    writer = _Writer(tables, _last_reads(nodes, stored, list(results.values())))
    for each in nodes:
        if each in stored:
            writer.store(each)
    for pointer, result in results.items():
        writer.lines.append(
            f"memcpy({pointer}, {writer.names[result]}, {count([*result.shape, result.dtype.itemsize])});"
        )
    return writer.finish()


def _stored(nodes: Sequence[Node], results: Sequence[Node]) -> set[Node]:
    stored = {*results, *(source for each in nodes if each.kind in _CONTIGUOUS for source in each.inputs)}
    uses: Counter[Node] = Counter()
    for each in reversed(nodes):
        if each.kind not in _FREE and (each.kind is not Kind.MAP or uses[each] > 1):
            stored.add(each)
        for source in each.inputs:
            spread = each.kind is Kind.MAP and count(source.shape) != count(each.shape)
            again = spread or each.kind in (Kind.MATMUL, Kind.TAKE, Kind.FIND)
            uses[source] += (1 if each in stored else uses[each]) * (1 + again)
    return stored


def _last_reads(nodes: Sequence[Node], stored: set[Node], results: Sequence[Node]) -> dict[Node, list[Node]]:
    """For each stored node, the stored nodes whose memory is free once it is worked out."""
    reads: dict[Node, dict[Node, None]] = {}  # the memory that a use of each node reads
    last: dict[Node, Node] = {}
    for each in nodes:
        sources = {read: None for source in each.inputs for read in reads[source]}
        owns = each in stored and each.kind not in _GIVEN
        reads[each] = {each: None} if owns else sources
        last |= dict.fromkeys(sources, each) if owns else {}
    kept, freed = {read for result in results for read in reads[result]}, defaultdict(list)
    for read, reader in last.items():
        if read not in kept:
            freed[reader].append(read)
    return freed


def _offset(shape: Shape, index: Index) -> str:
    terms = [f"{at} * {count(shape[axis + 1 :])}" for axis, at in enumerate(index) if shape[axis] != 1 and at != "0"]
    return " + ".join(term.removesuffix(" * 1") for term in terms) or "0"


def _loops(shape: Shape) -> tuple[str, Index]:
    index = tuple("0" if size == 1 else f"i{axis}" for axis, size in enumerate(shape))
    loops = [f"FOR({at}, {size}) " for at, size in zip(index, shape, strict=True) if size != 1]
    if len(loops) > 1 and shape[-1] in range(2, _SHORT + 1):
        loops[-1] = loops[-1].replace("FOR", "LW_EACH")
    return "".join(loops), index


def _with(index: Index, axis: int, at: str) -> Index:
    return (*index[:axis], at, *index[axis + 1 :])


class _Writer:
    def __init__(self, tables: Tables, freed: Mapping[Node, list[Node]]) -> None:
        self.lines: list[str] = []
        self.names: dict[Node, str] = {}
        self._tables, self._freed = tables, freed
        self._places: dict[str, Node] = {}  # in the workspace, each with the first node that lay there
        self._spare: dict[tuple[np.dtype, Size], list[str]] = defaultdict(list)

    def finish(self) -> Body:
        # Arrays of a fixed size come first. The compiler can then see that they do not overlap.
        lines, sizes = [], []
        for name, first in sorted(self._places.items(), key=lambda place: isinstance(count(place[1].shape), str)):
            lines.append(f"{c_type(first.dtype)} *{name} = ({c_type(first.dtype)} *)(work + {total(sizes)});")
            size = count([*first.shape, first.dtype.itemsize])
            sizes.append(-(-size // 16) * 16 if isinstance(size, int) else f"LW_ROUNDED({size})")
        return Body(lines + self.lines, total(sizes))

    def store(self, each: Node) -> None:
        if each.kind is Kind.TABLE:
            self.names[each] = self._tables.name(each)
        elif each.kind is Kind.RESHAPE:
            self.names[each] = self.names[each.inputs[0]]
        elif each.kind is Kind.INPUT:
            self.names[each] = name = f"v{len(self.names)}"
            self.lines.append(f"const {c_type(each.dtype)} *{name} = {each.detail};")
        else:
            name = self._place(each)
            self.lines += self._statements(each, name)
            self.names[each] = name
            for done in self._freed.get(each, ()):
                if self.names[done] in self._places:
                    self._spare[done.dtype, count(done.shape)].append(self.names[done])

    def _place(self, each: Node) -> str:
        name, size = f"v{len(self.names)}", count(each.shape)
        if isinstance(size, int) and size * each.dtype.itemsize <= _ON_STACK:
            self.lines.append(f"{c_type(each.dtype)} {name}[{max(size, 1)}];")
        elif spare := self._spare[each.dtype, size]:
            return spare.pop()
        else:
            self._places[name] = each
        return name

    def _at(self, each: Node, index: Index) -> str:
        """One element. The index may be of an array that this one broadcasts to."""
        index = tuple("0" if size == 1 else at for size, at in zip(each.shape[::-1], index[::-1], strict=False))[::-1]
        if each in self.names:
            return f"{self.names[each]}[{_offset(each.shape, index)}]"
        if each.kind is Kind.FORMULA:
            return each.detail.format(*index)
        if each.kind is Kind.VIEW:
            return self._at(each.inputs[0], tuple(at.format(*index) for at in each.detail))
        if each.kind is Kind.TAKE:
            (array, places), axis = each.inputs, each.detail
            end = axis + len(places.shape)
            # Every index is kept inside its array, so no table from a damaged file can lead a read astray.
            place = f"lw_inside({self._at(places, index[axis:end])}, {array.shape[axis]})"
            return self._at(array, (*index[:axis], place, *index[end:]))
        return each.detail.format(*(self._at(source, index) for source in each.inputs))

    def _statements(self, each: Node, name: str) -> list[str]:
        def target(index: Index) -> str:
            return f"{name}[{_offset(each.shape, index)}]"

        loops, index = _loops(each.shape)
        if each.kind is Kind.JOIN:
            lines, axis = [], each.detail
            for number, part in enumerate(each.inputs):
                loops, index = _loops(part.shape)
                place = f"({total(earlier.shape[axis] for earlier in each.inputs[:number])} + {index[axis]})"
                lines.append(f"{loops}{target(_with(index, axis, place))} = {self._at(part, index)};")
            return lines
        if each.kind is Kind.PRODUCT:
            row, totals = (self.names[source] for source in each.inputs)
            sizes = f"{count(each.inputs[0].shape)}, {count(each.shape)}"
            return [f"product({name}, {row}, (const int8_t *)lw_weights + {each.detail}, {totals}, {sizes});"]
        if each.kind is Kind.MATMUL:
            return self._matmul(each, name)
        if each.kind in (Kind.REDUCE, Kind.FIND, Kind.SCAN):
            (source,), (how, axis) = each.inputs, each.detail
            loops, index = _loops(_with(each.shape, axis, 1))
            kind, size, here = c_type(source.dtype), source.shape[axis], _with(index, axis, "k")
            start, value = f"{loops}{{ {kind} x = {how}_START;", self._at(source, here)
            if each.kind is Kind.REDUCE:
                return [f"{start} FOR(k, {size}) x = {how}(x, {value}); {target(index)} = x; }}"]
            if each.kind is Kind.SCAN:
                return [f"{start} FOR(k, {size}) {target(here)} = x = {how}(x, {value}); }}"]
            return [
                f"{loops}{{ {kind} x = {self._at(source, index)}; int at = 0;",
                f"  FOR(k, {size}) if ({value} {how} x) x = {value}, at = k;",
                f"  {target(index)} = at; }}",
            ]
        return [f"{loops}{target(index)} = {self._at(each, index)};"]

    def _matmul(self, each: Node, name: str) -> list[str]:
        """A row at a time, so the inner loop is contiguous. Most of a performance is 0, and is passed over."""
        (left, right), (outer, rows) = each.inputs, _loops(each.shape[:-1])
        kind, width, place = c_type(each.dtype), each.shape[-1], f"{name}[{_offset(each.shape, (*rows, 'j'))}]"
        narrow = isinstance(width, int) and width <= _IN_REGISTERS
        cell, across = ("sums[j]", f"LW_EACH(j, {width})") if narrow else (place, f"FOR(j, {width})")
        short = isinstance(left.shape[-1], int) and left.shape[-1] <= _SHORT
        down, skip = "LW_EACH" if short else "FOR", "" if short or width == 1 else "if (x != 0) "
        return [
            f"{outer}{{ {f'{kind} sums[{width}]; ' * narrow}{across} {cell} = 0;",
            f"  {down}(k, {left.shape[-1]}) {{ {kind} x = {self._at(left, (*rows, 'k'))};",
            f"    {skip}{across} {cell} += x * {self._at(right, (*rows[:-1], 'k', 'j'))}; }}",
            f"  {f'{across} {place} = {cell}; ' * narrow}}}",
        ]
