"""Chrome trace JSON, the container that most producers share."""
