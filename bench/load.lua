-- wrk script: posts the lines of a file in turn, and prints what it measured as JSON.
local requests, turn = {}, 0

function init(args)
  local headers = { ["Content-Type"] = "application/json", Authorization = args[2] }
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, headers, body)
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format(
    '{"rate": %f, "p99": %f, "errors": %d}\n',
    summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1e6,
    errors.status + errors.connect + errors.read + errors.write
  ))
end
