motd: This host is managed by Pinch.
