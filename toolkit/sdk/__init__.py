"""The Swift package and the Gradle module that go into a bundle."""
