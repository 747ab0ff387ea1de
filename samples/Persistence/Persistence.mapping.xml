<?xml version="1.0" encoding="utf-8"?>
<!-- Each build adds what is new in the code, and keeps your edits. Keep this file under version control. -->
<mapping version="1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="Persistence.mapping.xsd">
  <class name="Shop.Customer" table="Customer" versionColumn="RowVersion">
    <key column="Id" type="int64" />
    <field name="Name" column="Name" type="text" required="true" />
    <list name="Orders" inverse="Customer" />
  </class>
  <class name="Shop.Order" table="Order" versionColumn="RowVersion">
    <key column="Id" type="int64" />
    <field name="Product" column="Product" type="text" required="true" />
    <field name="Price" column="Price" type="decimal" />
    <reference name="Customer" column="CustomerId" target="Shop.Customer" />
  </class>
</mapping>
