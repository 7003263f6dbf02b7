-- For wrk. The first argument is a file of whole requests, each after a line with its length.
-- They are sent in turn, and every reply must be a 200 that holds each of the other arguments.

local requests, sent, expected, threads = {}, 0, {}, {}
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  local file = assert(io.open(args[1], "rb"))
  for length in file:lines() do
    table.insert(requests, file:read(tonumber(length)))
  end
  expected = { unpack(args, 2) }
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function response(status, headers, body)
  local right = status == 200
  for _, text in ipairs(expected) do
    right = right and body:find(text, 1, true)
  end
  if not right then wrong = wrong + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
  print(summary.requests, summary.duration, latency:percentile(99), failed + threads[1]:get("wrong"))
end
