"""The built-in components. They use only `foldstack.api`, like anyone's plugin."""
