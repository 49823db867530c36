"""The bundled speech recognisers, which publish transcripts as any outside one would."""
