"""Descriptions: models as plain data that can be cached or sent, and how they become Models."""
