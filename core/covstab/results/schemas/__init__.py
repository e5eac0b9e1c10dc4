"""The columns of each table."""

from covstab.results.schemas import accuracy, network, stability

SCHEMAS = accuracy.SCHEMAS | stability.SCHEMAS | network.SCHEMAS
