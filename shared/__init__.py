"""What every service needs: messages, the stream table, the bus, settings and the runtime."""
