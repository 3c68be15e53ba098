"""Bytes and text in and out. Nothing here knows what the product is about."""
