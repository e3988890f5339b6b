"""Where news goes. A channel writes messages; a courier keeps trying until each is delivered."""

from textgauge.monitor.channels.base import Channel as Channel
