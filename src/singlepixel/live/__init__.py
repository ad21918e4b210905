"""Images from readings as they arrive: the stream, its sources, its recording and its page."""
