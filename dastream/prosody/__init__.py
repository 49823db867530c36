"""What intonation says about an act, and its fusion with what the words say."""
