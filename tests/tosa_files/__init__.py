"""Tools for testing .tosa files of every version, which share nothing with Tenon's own reader."""
