# A script that writes the files in SOURCES to OUTPUT, as the tn_source TABLE that HEADER declares.
set(text "#include \"${HEADER}\"\n\nconst tn_source ${TABLE}[] = {\n")
foreach(source ${SOURCES})
  get_filename_component(name "${source}" NAME)
  file(READ "${source}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND text "{\"${name}\", (const char *)(const unsigned char[]){${bytes}0}},\n")
endforeach()
file(WRITE "${OUTPUT}" "${text}{0}};\n")
