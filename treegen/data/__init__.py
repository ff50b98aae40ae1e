"""Files and frames → Table."""
