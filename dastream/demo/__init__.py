"""The bundled recordings, and their way through the live pipeline."""
