"""Models that predict from one preoperative note."""
