-- Uses the open script as a person would, prints what Neovim then shows, and quits.

-- Neovim takes keys only while no Lua runs, so waiting yields.
local function wait_for(what, condition)
  local thread, deadline = coroutine.running(), os.time() + 180
  while not condition() do
    assert(os.time() < deadline, "waited in vain for " .. what)
    vim.defer_fn(function() coroutine.resume(thread) end, 20)
    coroutine.yield()
  end
end

local function say(text) io.stdout:write(text, "\n") end

local function use()
  vim.o.showmode = false
  wait_for("a diagnostic", function() return #vim.diagnostic.get(0) > 0 end)
  local shown = vim.diagnostic.get(0)[1]
  local marked = vim.api.nvim_buf_get_text(0, shown.lnum, shown.col, shown.end_lnum, shown.end_col, {})[1]
  say(("diagnostic on %s: %s"):format(marked, shown.message))

  vim.api.nvim_input('2Gccprint("😀", pod.status.')
  wait_for("the menu", function() return vim.fn.pumvisible() == 1 end)
  local words = vim.tbl_map(function(item) return item.word end, vim.fn.complete_info({ "items" }).items)
  say("menu: " .. table.concat(words, " "))

  local steps = assert(vim.iter(ipairs(words)):find(function(_, word) return word == "podIP" end))
  vim.api.nvim_input(("<C-n>"):rep(steps) .. "<C-y>)<Esc>")
  wait_for("the end of typing", function() return vim.fn.mode() == "n" end)
  say("line: " .. vim.trim(vim.fn.getline(2)))

  wait_for("the diagnostic to go", function() return #vim.diagnostic.get(0) == 0 end)
  say("no diagnostics")
end

coroutine.wrap(function()
  local ok, problem = pcall(use)
  if not ok then say(problem) end
  vim.cmd(ok and "qall!" or "cquit!")
end)()
