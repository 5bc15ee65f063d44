"""Sends numbered reviews and feedback through real servers, injects faults, and audits what came out."""
