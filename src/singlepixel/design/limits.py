"""The sizes that can be designed for. Every design holds a few matrices of pixels × pixels."""

from singlepixel.errors import InputError, image_shape, require_memory, whole_number

MAX_PIXELS = 96 * 96
MAX_HEIGHT = 2048


def checked_size(
    shape: int | tuple[int, int], count: int, *, scan: bool = False
) -> tuple[tuple[int, int], int]:
    """The shape and the count, if a design of that size can be made."""
    height, width = image_shape(shape)
    length, most = (height, MAX_HEIGHT) if scan else (height * width, MAX_PIXELS)
    remedy = "Design for a smaller size, or use Hadamard patterns."
    if length > most:
        raise InputError(
            f"Expected at most {most} {'rows' if scan else 'pixels'} for a design, found "
            f"{height}×{width}. {remedy}"
        )
    count = whole_number(count, "count", high=length)
    size = 200.0 * length * (length + width) if scan else 40.0 * length * (length + count)
    require_memory(size, f"A design for {height}×{width}", remedy)
    return (height, width), count
