"""Which speech a transcript's words belong to, if any, and whether it was the kiosk's own."""
