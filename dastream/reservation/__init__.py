"""A train-ticket dialog that follows the public messages: an example of what acts are for."""
