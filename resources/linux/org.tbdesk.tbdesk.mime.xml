<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tfevents">
    <comment>TensorBoard event file</comment>
    <glob pattern="*tfevents*" weight="60"/>
    <glob pattern="events.out.events.summary.*" weight="60"/>
  </mime-type>
  <mime-type type="application/x-tfdbg">
    <comment>TensorFlow debugger dump</comment>
    <glob pattern="tfdbg_events.*" weight="60"/>
  </mime-type>
  <mime-type type="application/x-tbdesk">
    <comment>tbdesk workspace</comment>
    <glob pattern="*.tbdesk" weight="70"/>
  </mime-type>
</mime-info>
