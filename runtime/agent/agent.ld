/* One piece of code that begins with the AgentHeader. Data, which could not be written, and
   pointers, which could not be relocated, are errors. */
ENTRY(refprof_agent_entry)
SECTIONS {
  .text 0 : { KEEP(*(.agent_header)) *(.text .text.* .rodata .rodata.*) }
  .forbidden : { *(.data .data.* .bss .bss.* .init_array .got) }
  /DISCARD/ : { *(.note.* .eh_frame .comment) }
}
ASSERT(SIZEOF(.forbidden) == 0, "the agent must have no variables and no tables of pointers")
