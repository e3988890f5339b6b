"""textgauge."""
