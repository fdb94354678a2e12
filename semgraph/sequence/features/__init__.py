"""What is usual in a log, and how a history departs from that."""
