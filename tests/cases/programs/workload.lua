-- Tables, the collector, strings, numbers, errors across C frames, coroutines and the compiler.
local function tree(depth)
  return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end
local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end
for _, mode in ipairs { "incremental", "generational" } do
  collectgarbage(mode)
  local total = 0
  for _ = 1, 20 do total = total + size(tree(12)) end
  print(mode, total)
end

local state, words = 1, {}
for index = 1, 30000 do
  state = state * 6364136223846793005 + 1442695040888963407
  words[index] = string.format("%x:%.5g", state >> 40, state / 3)
end
table.sort(words, function(one, other) return one:reverse() < other:reverse() end)
local text = table.concat(words, " ")
local hash = 0
for left, right in text:gmatch("(%x+):(%S+)") do
  hash = (hash * 31 + tonumber(left, 16) + #right) % 1000000007
end
print(#text, hash, select(2, text:gsub("%f[%w]a+", string.upper)))

print(math.maxinteger + 1, math.mininteger // -1, 7 % -3, -7.5 // 2, 2 ^ 0.5, 1 / 0, 1e15, 0x1p-1074)
print(string.unpack("<i3dz", string.pack("<i3dz", -2, math.pi, "end")))
print(utf8.len("größe"), utf8.char(8364), ("%q"):format(0.1), os.date("!%F", 1e9))

local function descend(depth) return 1 + descend(depth + 1) end
print(select(2, pcall(descend, 1)):match("stack overflow"))
print(pcall(table.sort, { 3, 1, 2 }, function() error({ "from a comparison" }) end) == false)
print(select(2, load("return 1 +", "=chunk")))
for round = 1, 3000 do assert(select(2, pcall(error, round)) == round) end

local primes = coroutine.wrap(function()
  local guard <close> = setmetatable({}, { __close = function() print("closed") end })
  for number = 2, 20000 do
    local divisor = 2
    while divisor * divisor <= number and number % divisor ~= 0 do divisor = divisor + 1 end
    if divisor * divisor > number then pcall(coroutine.yield, number) end
  end
end)
local sum = 0
for prime in primes do sum = sum + prime end
print(sum, load(string.dump(function(x) return x << 3 | 5 end))(sum))

local file = io.tmpfile()
file:write(1.5, " 0x10 rest\n")
file:seek("set")
print(file:read("n", "n", "L"))
