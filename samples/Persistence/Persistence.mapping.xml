<?xml version="1.0" encoding="utf-8"?>
<!-- Each build adds what is new in the code, and keeps your edits. Keep this file under version control. -->
<mapping version="1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="Persistence.mapping.xsd">
  <class name="Shop.Customer" table="Customer" versionColumn="RowVersion">
    <key column="Id" />
    <field name="Name" column="Name" />
    <list name="Orders" inverse="Customer" />
  </class>
  <class name="Shop.Order" table="Order" versionColumn="RowVersion">
    <key column="Id" />
    <field name="Product" column="Product" />
    <field name="Price" column="Price" />
    <reference name="Customer" column="CustomerId" />
  </class>
</mapping>
