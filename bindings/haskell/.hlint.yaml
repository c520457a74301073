# The hint rewrites `f <$> a` beside an assertion operator, where it reads worse.
- ignore: {name: "Use <&>"}
