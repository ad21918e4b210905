"""Find the Hadamard convention behind readings that give no picture."""

from singlepixel.diagnosis.findings import Candidate, Diagnosis
from singlepixel.diagnosis.on_disk import diagnose_file
from singlepixel.diagnosis.search import diagnose

__all__ = ["Candidate", "Diagnosis", "diagnose", "diagnose_file"]
