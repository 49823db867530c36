"""Recognisers' messages, read and placed on the site's clock."""
