"""Eight numbers at a time, for numba. LLVM maps them to whatever vectors the processor has.

numba vectorises long loops by itself, but a subset of bands is short, and most of its time would
go to each loop's set-up and remainder. Nothing here checks bounds: rows must be C-ordered float64
and padded to a multiple of LANES.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from brixel.chemometrics.selection.padding import LANES

VECTOR = ir.VectorType(ir.DoubleType(), LANES)
INDICES = ir.VectorType(ir.IntType(32), LANES)
FAST = ("fast",)

# numba supplies the first argument of an intrinsic, which its type hints do not know.
intrinsic: Any = extending.intrinsic


class LanesType(types.Type):
    pass


lanes = LanesType("lanes")


@extending.register_model(LanesType)
class LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    matrix_type = signature.args[0]
    matrix = context.make_array(matrix_type)(context, builder, arguments[0])
    item = cgutils.get_item_pointer(context, builder, matrix_type, matrix, arguments[1:3])
    return builder.bitcast(item, VECTOR.as_pointer())


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + LANES]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return lanes(types.float64[:, ::1], types.intp, types.intp), emit


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    """matrix[row, column : column + LANES] = values"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=8)

    return types.none(types.float64[:, ::1], types.intp, types.intp, lanes), emit


@intrinsic
def repeated(typing: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, INDICES(None))

    return lanes(types.float64), emit


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(builder.fmul(*arguments[:2], flags=FAST), arguments[2], flags=FAST)

    return lanes(lanes, lanes, lanes), emit


@intrinsic
def total(typing: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        for distance in (4, 2, 1):
            partners = INDICES([lane ^ distance for lane in range(LANES)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float64(lanes), emit
