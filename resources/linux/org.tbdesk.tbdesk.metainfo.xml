<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.tbdesk.tbdesk</id>
  <name>tbdesk</name>
  <summary>Workbench for machine-learning logs</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Drop a folder on tbdesk and see what is inside: TensorBoard event files, debugger dumps, profiling folders and
      scheduler logs. It needs no server, browser or import step, keeps every point, reads on past damage, and saves
      any chart as a picture fit for a paper.
    </p>
  </description>
  <launchable type="desktop-id">org.tbdesk.tbdesk.desktop</launchable>
  <provides>
    <binary>tbdesk</binary>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="$version" date="$date"/>
  </releases>
</component>
