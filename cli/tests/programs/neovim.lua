-- Runs the set-up of docs/editor.md, and prints what Neovim shows for each file given.
-- The file .later is not opened, but takes the place of the C program's profile.
local docs = table.concat(vim.fn.readfile(vim.env.DOCS), "\n")
assert(load(docs:match("```lua\n(.-)```")))()
vim.cmd("filetype on")

local function hints()
  return vim.tbl_map(function(found)
    return { found.inlay_hint.position.line + 1, found.inlay_hint.label }
  end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
end

local function lenses()
  return vim.tbl_map(function(found)
    return { found.lens.range.start.line + 1, found.lens.command.title }
  end, vim.lsp.codelens.get({ bufnr = 0 }))
end

local function wait_for(is_there)
  assert(vim.wait(60000, is_there, 20), "nothing came")
end

local shown = {}
for _, file in ipairs(arg) do
  if file == ".later" then
    local before = hints()
    assert(vim.uv.fs_rename(file, "heaptrack.orders.zst"))
    wait_for(function() return #hints() > 0 and not vim.deep_equal(hints(), before) end)
  else
    vim.cmd.edit(file)
    wait_for(function() return #hints() > 0 and #lenses() > 0 end)
  end
  local sorted = hints()
  table.sort(sorted, function(one, other) return one[1] < other[1] end)
  local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = sorted[1][1] - 1, character = 0 } }
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/hover", place, 60000))
  table.insert(shown, { hints = sorted, lenses = lenses(), hover = answer.result.contents.value })
end
io.stdout:write(vim.json.encode(shown))
