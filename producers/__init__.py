"""Sources of posts, and the publisher that sends them to Kafka."""
