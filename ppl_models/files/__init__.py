"""Users' files: tables, draws from other samplers, and outputs that are written safely."""
