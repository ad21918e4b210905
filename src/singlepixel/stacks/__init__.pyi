from .running import Stack as Stack
from .running import reconstruct_stack as reconstruct_stack
