"""Reads log files and exports, wherever they are kept."""
