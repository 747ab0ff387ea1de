#!/bin/sh
# Traces the sample with the packages in target/nuget: once from a build, once with the tool.
# The arguments are the MSBuild to use, such as `dotnet msbuild` or `MSBuild.exe`.
set -eu

output=samples/Tracing/bin/Debug/net10.0/Tracing.dll

expect_call_tree() {
  dotnet "$output" 2>target/call-tree.txt
  cat target/call-tree.txt
  grep -q '^  Shop\.Checkout\.Pay' target/call-tree.txt
}

"$@" samples/Tracing/Tracing.csproj -restore -nodeReuse:false -property:WeftTrace=console
expect_call_tree

"$@" samples/Tracing/Tracing.csproj -nodeReuse:false -property:WeftEnabled=false
test -z "$(dotnet "$output" 2>&1 >/dev/null)"

dotnet tool install Weft.Tool --tool-path target/tool --configfile samples/nuget.config
target/tool/weft enhance "$output" --trace=console
expect_call_tree
